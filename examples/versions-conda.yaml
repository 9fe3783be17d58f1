# With which version of jq did the cost of a small filter change? The host needs Linux and micromamba.
#
#   slowsince bisect -f examples/versions-conda.yaml
releases:
  - image: debian/bookworm
    versions:
      list: ["1.5", "1.6", "1.7.1", "1.8.1"]
      build: micromamba create --yes --quiet --prefix ./env --channel conda-forge "jq==$SLOWSINCE_VERSION"
    files: {/opt/jq: env}
workloads:
  - {name: sum, run: "/opt/jq/bin/jq -n '[range(1000)] | add'"}
