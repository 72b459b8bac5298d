# The hosts that `cloud: emulated` sends to the emulator.
domains: [amazonaws.com, amazonaws.com.cn, api.aws]

# Placeholders. A case's `env` and its provider blocks win over them.
env:
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

# For some releases only. Old ones would ask the metadata service all the same, and new ones warn of this.
env_for:
  "< 4": {AWS_METADATA_URL: "http://127.0.0.1:9/latest"}

# More of them, for a configuration that names no profile. One that does gets files in ~/.aws.
keys:
  AWS_ACCESS_KEY_ID: placeholder
  AWS_SECRET_ACCESS_KEY: placeholder

# Replies to the calls that a provider makes as it starts. cloud/sign_in.py gives each ${name}.
# A host ends in amazonaws.com, amazonaws.com.cn or, with dual stack, api.aws.
sign_in:
  - request: POST sts*aws*
    containing: Action=GetCallerIdentity
    headers: &xml {content-type: text/xml}
    text: >-
      <GetCallerIdentityResponse><GetCallerIdentityResult><Account>${account}</Account>
      <Arn>arn:${partition}:iam::${account}:user/stub</Arn><UserId>AIDASTUB</UserId>
      </GetCallerIdentityResult></GetCallerIdentityResponse>
  - request: POST sts*aws*
    containing: Action=AssumeRole&
    headers: *xml
    text: >-
      <AssumeRoleResponse><AssumeRoleResult><Credentials>
      <AccessKeyId>ASIASTUB${account}</AccessKeyId><SecretAccessKey>placeholder</SecretAccessKey>
      <SessionToken>placeholder</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>
      <AssumedRoleUser><Arn>arn:${partition}:sts::${account}:assumed-role/${role}/stub</Arn>
      <AssumedRoleId>AROASTUB:stub</AssumedRoleId></AssumedRoleUser>
      </AssumeRoleResult></AssumeRoleResponse>
  - request: POST sts*aws*
    containing: Action=AssumeRoleWithWebIdentity&
    headers: *xml
    text: >-
      <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
      <AccessKeyId>ASIASTUB${account}</AccessKeyId><SecretAccessKey>placeholder</SecretAccessKey>
      <SessionToken>placeholder</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>
      <AssumedRoleUser><Arn>arn:${partition}:sts::${account}:assumed-role/${role}/stub</Arn>
      <AssumedRoleId>AROASTUB:stub</AssumedRoleId></AssumedRoleUser>
      </AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>
  - request: POST iam*aws*
    containing: Action=GetUser&Version
    headers: *xml
    text: >-
      <GetUserResponse><GetUserResult><User><UserName>stub</UserName><UserId>AIDASTUB</UserId>
      <Arn>arn:${partition}:iam::${account}:user/stub</Arn></User></GetUserResult></GetUserResponse>
  - request: POST ec2.*.amazonaws.com*
    containing: supported-platforms
    headers: *xml
    text: >-
      <DescribeAccountAttributesResponse><accountAttributeSet><item>
      <attributeName>supported-platforms</attributeName>
      <attributeValueSet><item><attributeValue>VPC</attributeValue></item></attributeValueSet>
      </item></accountAttributeSet></DescribeAccountAttributesResponse>

# How a call is refused: with an error that the SDK neither retries nor knows, and that quotes ${mark}.
refusals:
  - request: POST ec2.*.amazonaws.com*
    status: 400
    headers: &refused {x-amzn-requestid: "${mark}", x-amz-request-id: "${mark}", x-amzn-errortype: Refused}
    text: <Response><Errors><Error><Code>Refused</Code><Message>${mark}</Message></Error></Errors></Response>
  - request: POST *.amazonaws.com*/service/*/operation/* # it wants CBOR, and quotes what it gets instead
    status: 400
    headers: {smithy-protocol: "${mark}"}
    text: ${mark}
  - request: POST *.amazonaws.com*
    containing: Action=
    <<: &refused_in_xml
      status: 400
      headers: *refused
      text: <ErrorResponse><Error><Code>Refused</Code><Message>${mark}</Message></Error></ErrorResponse>
  - {request: "* route53.amazonaws.com*", <<: *refused_in_xml}
  - {request: "* cloudfront.amazonaws.com*", <<: *refused_in_xml}
  - request: "* *s3.*amazonaws.com*"
    status: 400
    headers: *refused
    text: <Error><Code>Refused</Code><Message>${mark}</Message></Error>
  - request: "* *.amazonaws.com*"
    <<: &refused_in_json
      status: 400
      headers: *refused
      json: {__type: Refused, message: "${mark}"}
  - {request: "* *.api.aws*", <<: *refused_in_json}

# Errors that mean the sign-in did not fit the configuration, each with what to tell the user.
cannot_sign_in:
  "(?i)failed to get shared config profile|no valid credential sources|NoCredentialProviders|SharedCredsLoad": >-
    aws finds no credentials for its profile: give it a file with made-up keys, under `files`
  "(?i)Account ID not allowed": >-
    aws does not allow the account that it was signed in to: answer GetCallerIdentity under `replies`
  "(?i)unable to read file at|failed to retrieve jwt|WebIdentityErr": >-
    aws reads a token from a file: point it at a made-up one, under `files`

# ${name} in a stub is the data source's own argument, else the provider's setting, else this default.
defaults:
  region: us-east-1
  name: stub
  service: stub

stubs:
  aws_caller_identity:
    id: "123456789012"
    account_id: "123456789012"
    arn: arn:aws:iam::123456789012:user/stub
    user_id: AIDASTUB
  aws_iam_session_context:
    issuer_arn: ${arn}
    issuer_id: AIDASTUB
    issuer_name: stub
    session_name: stub
  aws_canonical_user_id:
    id: "0000000000000000000000000000000000000000000000000000000000000000"
    display_name: stub
  aws_iam_account_alias: {account_alias: stub}
  aws_availability_zones:
    id: ${region}
    names: ["${region}a", "${region}b", "${region}c", "${region}d", "${region}e", "${region}f"]
    zone_ids: [stub-az1, stub-az2, stub-az3, stub-az4, stub-az5, stub-az6]
    group_names: ["${region}"]
  aws_regions:
    names: [eu-west-1, us-east-1, us-west-2]
  aws_ami:
    id: ami-00000000000000000
    image_id: ami-00000000000000000
    arn: arn:aws:ec2:${region}::image/ami-00000000000000000
    name: stub
    architecture: x86_64
    owner_id: "123456789012"
    root_device_name: /dev/xvda
    root_device_type: ebs
    virtualization_type: hvm
  aws_ssm_parameter:
    # Most configurations read the public parameters that name an image.
    value: ami-00000000000000000
    insecure_value: ami-00000000000000000
    arn: arn:aws:ssm:${region}:123456789012:parameter/stub
    type: String
    version: 1
  aws_vpc:
    id: vpc-00000000000000000
    arn: arn:aws:ec2:${region}:123456789012:vpc/vpc-00000000000000000
    cidr_block: 10.0.0.0/16
    main_route_table_id: rtb-00000000000000000
    owner_id: "123456789012"
  aws_subnet:
    id: subnet-00000000000000000
    vpc_id: vpc-00000000000000000
    availability_zone: ${region}a
    cidr_block: 10.0.0.0/24
  aws_subnets:
    ids: [subnet-00000000000000000, subnet-00000000000000001, subnet-00000000000000002]
  aws_security_group:
    id: sg-00000000000000000
    name: default
    vpc_id: vpc-00000000000000000
  aws_route53_zone:
    id: Z0000000000000000STUB
    zone_id: Z0000000000000000STUB
    arn: arn:aws:route53:::hostedzone/Z0000000000000000STUB
    name: example.com
  aws_iam_policy:
    arn: arn:aws:iam::aws:policy/${name}
    name: stub
    policy: '{"Version": "2012-10-17", "Statement": []}'
  aws_iam_role:
    id: ${name}
    arn: arn:aws:iam::123456789012:role/${name}
  aws_kms_key:
    id: 00000000-0000-0000-0000-000000000000
    arn: arn:aws:kms:${region}:123456789012:key/00000000-0000-0000-0000-000000000000
  aws_vpc_endpoint_service:
    service_name: com.amazonaws.${region}.${service}
    service_type: Interface
    availability_zones: ["${region}a", "${region}b", "${region}c"]
