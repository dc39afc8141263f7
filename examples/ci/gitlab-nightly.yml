# Copy to .gitlab-ci.yml, or include it, and add a pipeline schedule. See docs/ci.md.
# A schedule that sets the variable VERIFY_CLEAN also builds again from nothing.
nightly:
  # The workspace, with its store and its babs.yaml, stays on this runner between runs.
  tags: [babs]
  timeout: 23h
  resource_group: nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  script:
    - >-
      ./babs nightly -C "$HOME/babs-nightly" --stack .
      --gpu-set cdna=gfx90a,gfx942 --gpu-set rdna=gfx1030,gfx1100
      --output nightly --previous "$HOME/babs-nightly/result.json"
      ${VERIFY_CLEAN:+--verify-clean}
  after_script:
    - install -D -m 644 nightly/result.json "$HOME/babs-nightly/result.json"
  artifacts:
    when: always
    expire_in: 30 days
    paths: [nightly/]
    reports:
      junit: nightly/junit.xml
