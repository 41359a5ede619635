name: frozen
target: {glibc: 2.17}
conda: {channels: [./channel], packages: [python, tool=2]}
pip: {mirrors: [./wheels], find_links: [./wheels], packages: [wheeled]}
archives: [{path: extra.tar.gz}]
env: {DATA: "{prefix}/share"}
check: {commands: [tool]}
