# Placeholder credentials. A case's `env` and its provider blocks win over them.
env:
  AWS_ACCESS_KEY_ID: placeholder
  AWS_SECRET_ACCESS_KEY: placeholder
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

# Added to each provider block that does not set them: without these the provider calls STS as it starts.
settings:
  skip_credentials_validation: true
  skip_requesting_account_id: true
  max_retries: 1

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
