galaxy_info:
  author: The envpack project
  description: Installs or updates an envpack bundle, and runs its self-check
  license: Apache-2.0
  min_ansible_version: "2.14"
