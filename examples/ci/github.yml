# SPDX-License-Identifier: GPL-2.0-only
# A GitHub Actions workflow. Copy it to .github/workflows/, set the repository variables
# ROCE_NIC_REPOSITORY (owner/name) and ROCE_NIC_REF (a tag or commit), and put your own test
# in the step named Test.
name: RDMA
on: [push, pull_request]
permissions:
  contents: read

jobs:
  rdma:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:13
      options: --privileged
    env:
      ROCE_LAB: roce_nic/scripts/roce-lab
      JOB_ARCHIVE: roce-lab.tar.gz
      JOB_PACKAGES: ''
    steps:
      - name: Install what the host needs
        run: |
          apt-get update
          apt-get install -y --no-install-recommends \
            bubblewrap ca-certificates git mmdebstrap python3 zstd
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        id: lab
        with:
          repository: ${{ vars.ROCE_NIC_REPOSITORY }}
          ref: ${{ vars.ROCE_NIC_REF }}
          path: roce_nic
      - uses: actions/cache@v4
        with:
          path: ${{ env.JOB_ARCHIVE }}
          key: roce-lab-${{ steps.lab.outputs.commit }}-${{ hashFiles('.github/workflows/*') }}
      - name: Test
        run: roce_nic/examples/ci/job.sh -- roce_nic/examples/latency.sh
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: roce-results
          path: roce-results
