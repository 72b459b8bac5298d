"""Values that look like what a name asks for, so that a provider's validation lets them through."""

import base64
import re
from dataclasses import dataclass
from typing import Any

UUID = "00000000-0000-4000-8000-000000000000"
PLAIN = "example"
POLICY = '{"Version":"2012-10-17","Statement":[]}'
# An ed25519 key in OpenSSH's format, whose 32 bytes count from 0. Nobody has its private half.
PUBLIC_KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0 " + bytes(range(32))).decode()

_ACCOUNT = "123456789012"
_GROUP = f"/subscriptions/{UUID}/resourceGroups/example"
_NETWORK = f"{_GROUP}/providers/Microsoft.Network"

# The first pattern that is found in a name wins. <n> tells the members of a list apart; <z> is a letter.
_BY_CLOUD = {
    "aws": {
        r"(kms|key)_\w*arn$|kms_\w*key(_id)?$": f"arn:aws:kms:us-east-1:{_ACCOUNT}:key/{UUID}",
        r"(policy|boundary)\w*_arn$|permissions_boundary": f"arn:aws:iam::{_ACCOUNT}:policy/example<n>",
        r"(bucket|s3)\w*_arn$": "arn:aws:s3:::example<n>",
        r"(topic|sns)\w*_arn$": f"arn:aws:sns:us-east-1:{_ACCOUNT}:example<n>",
        r"(queue|sqs)\w*_arn$": f"arn:aws:sqs:us-east-1:{_ACCOUNT}:example<n>",
        r"(lambda|function)\w*_arn$": f"arn:aws:lambda:us-east-1:{_ACCOUNT}:function:example<n>",
        r"cert\w*_arn$": f"arn:aws:acm:us-east-1:{_ACCOUNT}:certificate/{UUID}",
        r"cluster\w*_arn$": f"arn:aws:ecs:us-east-1:{_ACCOUNT}:cluster/example<n>",
        r"(^|_)arn$": f"arn:aws:iam::{_ACCOUNT}:role/example<n>",
        r"account(_id)?$|owner(_id)?$": _ACCOUNT,
        r"region(_name)?$": "us-east-1",
        r"zone_id$": "Z000000000000EXAMPLE",
        r"availability_zone|(^|_)(az|zone)$": "us-east-1<z>",
        r"vpc(_id)?$": "vpc-0123456789abcdef<n>",
        r"subnet(_id)?$": "subnet-0123456789abcdef<n>",
        r"(security_group|sg)(_id)?$": "sg-0123456789abcdef<n>",
        r"route_table_id$": "rtb-0123456789abcdef<n>",
        r"(igw|internet_gateway)_id$": "igw-0123456789abcdef<n>",
        r"launch_template_id$": "lt-0123456789abcdef<n>",
        r"(^|_)ami(_id)?$|image_id$": "ami-0123456789abcdef<n>",
        r"instance_id$": "i-0123456789abcdef<n>",
        r"instance_class$": "db.t3.micro",
        r"(instance|node)_type$": "t3.micro",
        r"policy(_json|_document)?$": POLICY,
    },
    "azurerm": {
        r"(location|region)$": "westeurope",
        r"(tenant|subscription|client|object|principal|application)_id$": UUID,
        r"resource_group_id$|scope$": _GROUP,
        r"subnet\w*_id$": f"{_NETWORK}/virtualNetworks/example/subnets/example<n>",
        r"(vnet|virtual_network)_id$": f"{_NETWORK}/virtualNetworks/example<n>",
        r"(nsg|security_group)_id$": f"{_NETWORK}/networkSecurityGroups/example<n>",
        r"route_table_id$": f"{_NETWORK}/routeTables/example<n>",
        r"public_ip\w*_id$": f"{_NETWORK}/publicIPAddresses/example<n>",
        r"dns_zone_id$": f"{_NETWORK}/privateDnsZones/example.com",
        r"key_vault_id$": f"{_GROUP}/providers/Microsoft.KeyVault/vaults/example<n>",
        r"storage_account_id$": f"{_GROUP}/providers/Microsoft.Storage/storageAccounts/example<n>",
        r"workspace_id$": f"{_GROUP}/providers/Microsoft.OperationalInsights/workspaces/example<n>",
        r"identity_id$": f"{_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/example<n>",
        r"zone$": "<n>",
    },
    "google": {
        r"project_number$|(org|organization|folder)_id$": _ACCOUNT,
        r"project(_id|_name)?$": "example-project",
        r"billing_account": "000000-000000-000000",
        r"(region|location)$": "us-central1",
        r"zone$": "us-central1-<z>",
        r"service_account(_email)?$": "example<n>@example-project.iam.gserviceaccount.com",
        r"member$": "user:example<n>@example.com",
        r"role$": "roles/viewer",
        r"subnet\w*_(self_link|id)$": "projects/example-project/regions/us-central1/subnetworks/example",
        r"network_(self_link|id)$": "projects/example-project/global/networks/example",
        r"machine_type$": "e2-small",
    },
}
_ANYWHERE = {
    r"ipv6\w*(cidr|prefix|range)": "2001:db8:<n>00::/56",
    r"cidr|address_(space|prefix)|ip_range": "10.<n>.0.0/16",
    r"(^|_)ip(_address)?$": "10.0.0.<n>",
    r"e?mail(_address)?$": "example<n>@example.com",
    r"(url|uri|endpoint|issuer)$": "https://example.com",
    r"(domain|dns|host|zone)(_?name)?$|fqdn$": "example.com",
    r"password|secret$|token$": "Made-up-Value-<n>234",
    r"public_key$|ssh_key$": PUBLIC_KEY,
    r"json$|document$": "{}",
    r"base64|certificate(_authority)?_data$|ca_certificate$": "ZXhhbXBsZQ==",
    r"version$": "1.0.0",
    r"port$": "443",
    r"(count|size|number|days|capacity|replica)$": "1",
    r"(uuid|guid)$": UUID,
    r"^(env|environment|stage)$": "dev",
    r"^(enabled?|create)(_|$)|_enabled$": "true",
}


def text_for(name: str, clouds: tuple[str, ...], member: int = 0) -> str:
    """A text for a name.

    `clouds` are the types of the providers in use, and `member` is a position in a list.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    spellings = (name, name.removesuffix("s"), name.removesuffix("es"))
    tables = [*(_BY_CLOUD.get(cloud.removesuffix("-beta"), {}) for cloud in clouds), _ANYWHERE]
    for pattern, text in (entry for table in tables for entry in table.items()):
        if any(re.search(pattern, spelling) for spelling in spellings):
            return text.replace("<n>", str(member + 1)).replace("<z>", chr(ord("a") + member % 26))
    return f"{PLAIN}{member + 1}" if member else PLAIN


def length_for(name: str) -> int:
    """How long to make a list. Modules often spread over three zones, and index such a list."""
    return 3 if re.search(r"zones|azs|subnets|subnet_ids", name) else 1


@dataclass(frozen=True)
class ValueMaker:
    """Makes a value of any type, in Terraform's JSON notation. A subclass may know better what will do."""

    clouds: tuple[str, ...]

    def value(self, name: str, kind: Any, member: int = 0) -> Any:
        match kind:
            case "bool":
                return self.truth()
            case "number":
                return self.number(name)
            case ["list" | "set", element]:
                return [self.value(name, element, position) for position in range(self.length(name))]
            case ["map", element]:
                return self.map(name, element)
            case ["object", attributes, *_]:
                return {key: self.value(key, attributes[key], member) for key in attributes}
            case ["tuple", elements]:
                return [self.value(name, element, position) for position, element in enumerate(elements)]
            case "string":
                return self.text(name, member)
        return self.of_any_type(name, member)

    def truth(self) -> bool:
        return False

    def number(self, name: str) -> Any:
        return 1

    def text(self, name: str, member: int) -> Any:
        return text_for(name, self.clouds, member)

    def length(self, name: str) -> int:
        return length_for(name)

    def map(self, name: str, element: Any) -> Any:
        return None

    def of_any_type(self, name: str, member: int) -> Any:
        return None
