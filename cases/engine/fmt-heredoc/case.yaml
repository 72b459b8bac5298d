title: fmt loses the indentation after a heredoc with a call over several lines
issue: https://github.com/hashicorp/terraform/issues/34877
tags: [silent, fmt]
# The argument that follows the heredoc ends up in the first column. No release mends it.
only: {terraform: ">= 0.12", opentofu: any}
steps: [fmt]
expect:
  - bug: true
    files: {main.tf: "\nafter = 1\n"}
