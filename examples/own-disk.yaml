# Your own disk images as releases. Each is a qcow2 or raw disk that boots by
# BIOS, takes its address by DHCP (or is 10.0.2.15), and starts an sshd with SFTP.
# Neither is written to. Put them, and the key that logs in, beside this file.
releases:
  - disk: {path: appliance-1.qcow2, key: id_ed25519, user: admin}   # root, or one who may sudo
  - disk: {path: appliance-2.qcow2, key: id_ed25519, user: admin}
workloads:
  - use: multi-uid-ls
    params: {users: 200}
