engines:
  terraform:
    # conda-forge has no build of these three; the official source has.
    - {version: 0.9.11, optional: true}
    - {version: 0.10.8, optional: true}
    - {version: 0.11.0, optional: true}
    - 0.11.14
    - 0.12
    - 0.13
    - 1.x
  opentofu: [1.x]
sources: [conda-forge, official]
