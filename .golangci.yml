version: "2"
run:
  build-tags: [lab]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # Imports point down the layers of docs/architecture.md.
      rules:
        sdk-in-one-package:
          files: ["$all", "!**/pkg/internal/source/aws/**"]
          deny:
            - {pkg: github.com/aws, desc: only source/aws compiles the SDK}
        no-io-below-the-sources:
          files: ["**/pkg/internal/**", "!**/internal/cli/**", "!**/internal/apply/**", "!**/internal/source/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: only source/ has clients}
            - {pkg: net/http, desc: only source/ has clients}
            - {pkg: os$, desc: only source/ touches files}
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source, desc: imports point down}
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/apply, desc: imports point down}
        nothing-below-prints:
          files: ["**/pkg/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cli, desc: imports point down}
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/render, desc: imports point down}
        rules-and-below:
          files: ["**/internal/{rules,coverage,cost,vpc,iam,manifest,snapshot,agents,fargate}/**", "!$test"]
          deny:
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/change, desc: imports point down}
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rewrite, desc: imports point down}
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/diagnose, desc: imports point down}
        models-know-no-rules:
          files: ["**/internal/{coverage,cost,vpc,iam,manifest,snapshot,agents,fargate}/**", "!$test"]
          deny:
            - {pkg: github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules, desc: imports point down}
formatters:
  enable: [gofmt]
