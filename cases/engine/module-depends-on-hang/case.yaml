title: Plan takes exponential time when a data source sits deep inside a module call with depends_on
issue: https://github.com/hashicorp/terraform/issues/35154
tags: [hang, modules, fork]
# Each level of nesting multiplies the data source's dependencies. Terraform 1.8.4
# mended it; OpenTofu 1.11.5 still hangs. A hanging plan reaches about 1 GB within
# 20 seconds, so older releases, which hang too, are left out.
timeout: 8
only: {terraform: ">= 1.7", opentofu: ">= 1.11"}
providers: {"null": 3.2.4}
expect:
  - when: {terraform: "< 1.8.4", opentofu: any}
    outcome: timeout
    step: plan
  - outcome: pass
