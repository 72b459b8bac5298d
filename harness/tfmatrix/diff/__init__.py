"""What a plan does differently on another toolchain."""
