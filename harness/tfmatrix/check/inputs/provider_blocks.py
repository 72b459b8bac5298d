"""The provider blocks that a module leaves to its caller, and cannot be planned without."""

import re

from tfmatrix.hcl.modules import Module
from tfmatrix.model.configuration import Configuration
from tfmatrix.workspace.layout import PROVIDERS_FILE

_REQUIRED_SETTINGS = {"hashicorp/azurerm": "  features {}\n"}


def with_provider_blocks(config: Configuration, root: Module) -> Configuration:
    """The configuration with a block for each of `configuration_aliases`, and each provider that needs a
    setting.
    """
    packages = {package.rpartition("/")[2]: package for package in config.providers} | root.providers
    wanted: list[tuple[str, ...]] = [(name,) for name in packages if packages[name] in _REQUIRED_SETTINGS]
    for _, block in root.settings("required_providers"):
        for entry in block.attributes.values():
            if aliases := entry.items.get("configuration_aliases"):
                wanted += re.findall(r"([\w-]+)\.([\w-]+)", " ".join(a.text for a in aliases.items.values()))
    present, text = root.merged("provider"), ""
    for name, *alias in (key for key in dict.fromkeys(wanted) if key not in present):
        body = "".join(f'  alias = "{own}"\n' for own in alias)
        body += _REQUIRED_SETTINGS.get(packages.get(name, ""), "")
        text += f'provider "{name}" {{\n{body}}}\n'
    return config.with_files({root.path(PROVIDERS_FILE): text.encode()}) if text else config
