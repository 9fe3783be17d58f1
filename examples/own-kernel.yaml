# Your own Linux kernel under a Debian tree. It is a bzImage with virtio and ext4
# built in, or a linux-image package such as "make bindeb-pkg" writes.
#
# To try it with the kernel of a Debian amd64 host:
#
#   apt-get download "$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: //p')"
#   mv linux-image-*.deb examples/kernel.deb
releases:
  - {name: stock, image: debian/bookworm}
  - {name: mine, image: debian/bookworm, kernel: kernel.deb}
  - {name: unguarded, image: debian/bookworm, kernel: kernel.deb, append: mitigations=off}
workloads:
  - name: small-writes
    run: dd if=/dev/zero of=/dev/null bs=1 count=50000
    control: dd if=/dev/zero of=/dev/null bs=50000 count=1
