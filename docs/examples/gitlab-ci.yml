# Save as .gitlab-ci.yml in a checkout of pmucheck.
.pmucheck:
  before_script:
    - ./configure --install-deps
    - make -j"$(nproc)"
  artifacts:
    when: always
    paths: [result.json, result.html, logs/]
    reports:
      junit: result.xml

# Tests the vPMU of your own Debian host, which has a runner with this tag and access to /dev/kvm.
kvm:
  extends: .pmucheck
  tags: [kvm]
  script:
    - build/pmucheck doctor
    - ./run_tests.sh --require count.instructions --require overflow.pmi --json result.json --junit result.xml --html result.html

# Needs neither KVM nor a PMU: it tests Debian's kernel on a simulated one.
lab:
  extends: .pmucheck
  image: debian:12
  timeout: 1h
  parallel:
    matrix:
      - CPU: [intel-v4, amd-v2]
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  cache:
    key: pmucheck-$CPU
    paths: [.cache/pmucheck/]
    when: always
  script:
    - ./run_tests.sh --target lab --cpu "$CPU" --qemu 10 --json result.json --junit result.xml --html result.html
