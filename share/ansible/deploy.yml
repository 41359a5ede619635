# ansible-playbook -i hosts deploy.yml -e envpack_bundle=train.tar.zst -e envpack_prefix=/opt/env
- name: Deploy an envpack bundle
  hosts: all
  gather_facts: false
  roles: [envpack]
