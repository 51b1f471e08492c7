load(":sources.bzl", "COPTS", "HEADERS", "SOURCES")

cc_binary(
    name = "libmnemoface_ops.so",
    srcs = SOURCES + HEADERS,
    copts = COPTS,
    linkopts = ["-pthread"],
    linkshared = True,
    deps = ["@tensorflow"],
)
