title: lookup of a known key is unknown if any other value in the map is
issue: https://github.com/hashicorp/terraform/pull/26427
tags: [silent, functions]
# Whatever uses the value is then planned to change, or cannot be counted.
only: {terraform: ">= 0.12", opentofu: any} # older plans cannot be read
expect:
  - when: {terraform: "< 0.14"}
    bug: true
    outputs: {name: (unknown)}
  - bug: false
    outputs: {name: ana}
