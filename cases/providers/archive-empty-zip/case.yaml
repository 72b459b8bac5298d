title: archive 2.4.2 refuses to make an empty archive
issue: https://github.com/hashicorp/terraform-provider-archive/issues/298
tags: [archive, breaking-change]
# A patch release, mainly about symbolic links, also made it an error for the
# exclusions to leave no file. Data sources are read during plan, so plan fails.
engines:
  terraform: [1.15.5]
  opentofu: [1.11.5]
providers:
  archive: [2.4.1, 2.4.2, 2.7.1]
expect:
  - when: {archive: ">= 2.4.2"}
    outcome: fail
    step: plan
    error: archive has not been created as it would be empty
  - outcome: pass
