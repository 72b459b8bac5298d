# Adds one engine or provider to an image. tfmatrix builds a toolchain's image one program at a time,
# providers first, so that engines share the large layers.
#
# The base needs a shell, tar and glibc's loader. A cell with a cloud also needs busybox's nc.
ARG BASE=busybox:1.37-glibc
FROM ${BASE}
USER 65534:65534
# For running the image by hand. A cell gets an environment of its own.
ENV PATH=/opt/tfmatrix/bin:/usr/local/bin:/usr/bin:/bin \
    HOME=/tmp \
    CHECKPOINT_DISABLE=1 \
    TF_CLI_ARGS_init=-plugin-dir=/opt/tfmatrix/plugins
WORKDIR /tmp
COPY programs/ /opt/tfmatrix/
