# Add to .gitlab-ci.yml. SPECPROOF_SOURCE is a CI variable: what pip installs specproof from.
specproof:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - python3 -m venv "$HOME/specproof"
    - '"$HOME/specproof/bin/pip" install --quiet "$SPECPROOF_SOURCE"'
    # Install the project's dependencies here, as for its own tests.
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - case ",$CI_MERGE_REQUEST_LABELS," in *,tests-reviewed,*) reviewed=--reviewed ;; *) reviewed= ;; esac
    - '"$HOME/specproof/bin/specproof" check --ci --base FETCH_HEAD --summary specproof.md $reviewed'
  artifacts:
    when: always
    expose_as: specproof
    paths: [specproof.md]
