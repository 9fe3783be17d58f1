# Two Pythons, each pushed as a folder. Make them beside this file, and compare them:
#
#   micromamba create -y -c conda-forge -p examples/envs/3.10 python=3.10
#   micromamba create -y -c conda-forge -p examples/envs/3.11 python=3.11
#   slowsince run -f examples/folders.yaml
releases:
  - {name: "3.10", image: debian/bookworm, files: {/opt/python: envs/3.10}}
  - {name: "3.11", image: debian/bookworm, files: {/opt/python: envs/3.11}}
workloads:
  - name: calls
    run: |
      PYTHONHASHSEED=0 /opt/python/bin/python -c 'f = lambda n: n if n < 2 else f(n - 1) + f(n - 2); print(f(26))'
    control: PYTHONHASHSEED=0 /opt/python/bin/python -c pass
