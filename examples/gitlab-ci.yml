# Measures a matrix in a scheduled pipeline, and fails on a new slowdown. Copy
# this to .gitlab-ci.yml and set the first two variables. See docs/ci.md.
variables:
  MATRIX: matrix.yaml
  SLOWSINCE_GIT: https://git.example/slowsince.git # a git URL of slowsince
  GIT_DEPTH: 0 # for releases that come from git
  SLOWSINCE_CACHE: $CI_PROJECT_DIR/.slowsince

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

stages: [images, measure, report]

default:
  image: golang:1.26-bookworm
  before_script:
    - git clone --depth 1 "$SLOWSINCE_GIT" /tmp/slowsince
    - go install -C /tmp/slowsince ./harness/cmd/slowsince
    - apt-get update
    - slowsince doctor --packages | xargs apt-get install -y --no-install-recommends

# Images are built once, so that all shards run on the same ones. That takes
# runners that share their cache. On Mondays they get that day's packages. GitLab
# overwrites a cache, so an image that failed or is out of date is built next time.
images:
  stage: images
  cache:
    key: slowsince-images
    paths: [.slowsince]
  script:
    - if [ "$(date -u +%u)" = 1 ]; then slowsince images prune --all; fi
    # Here and below, exit 3 is a failure that the report shows and the gate fails on.
    - slowsince images build -f "$MATRIX" || test $? = 3

measure:
  stage: measure
  parallel: 2
  cache:
    key: slowsince-images
    paths: [.slowsince]
    policy: pull
  script:
    - slowsince run -f "$MATRIX" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX" || test $? = 3
  artifacts:
    paths: [shards]
    expire_in: 1 week

report:
  stage: report
  cache:
    key: slowsince-nights
    paths: [nights]
    when: always
  script:
    - slowsince merge --out tonight shards/*
    - mkdir -p nights
    - last=$(find nights -mindepth 1 -maxdepth 1 | sort | tail -n 1)
    - test -n "$last" || echo "There is no baseline, so tonight is not compared with an earlier night. Unless this is the first night, the cache of earlier runs has gone."
    # A baseline that cannot be compared fails the gate below, but tonight still gets its report.
    - report() { slowsince report tonight --format "$1" ${last:+--baseline "$last"} || slowsince report tonight --format "$1"; }
    - report junit >tonight/junit.xml
    - report html >tonight/report.html
    - cp -r tonight "nights/$(date -u +%Y-%m-%d-%H%M%S)-$CI_COMMIT_SHORT_SHA"
    - find nights -mindepth 1 -maxdepth 1 | sort | head -n -60 | xargs rm -rf
    - slowsince history nights/* --format html >tonight/history.html
    - slowsince check tonight ${last:+--baseline "$last"} --json >tonight/check.json || status=$?
    - slowsince check tonight ${last:+--baseline "$last"} || true
    # A single release has nothing to be compared with until it has a baseline.
    - |
      grep -q '"no_evidence": "no-pairs"' tonight/check.json || exit "${status:-0}"
  artifacts:
    when: always
    paths: [tonight]
    reports:
      junit: tonight/junit.xml
