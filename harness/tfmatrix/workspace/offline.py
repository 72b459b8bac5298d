OVERRIDE_FILE = "zz_tfmatrix_override.tf"
