#!/usr/bin/env bash
# A large input is fingerprinted without being read a second time.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
size=$((32 << 20))
mkdir given
truncate -s $size given/mesh.in
prepare mesh

cat >traced <<SCRIPT
#!/bin/sh
exec strace -ff -qq -o "$top/trace" -P "$top/work/mesh.in" \
    -e trace=read,pread64,readv,preadv,preadv2,sendfile,copy_file_range,mmap "$top/app" "\$@"
SCRIPT
chmod +x traced

# A mapping counts with its length.
bytes_read() {
    awk '/^mmap\(/ { sum += $2; next } / = [0-9]+$/ { sum += $NF } END { print sum + 0 }' trace.*
    rm trace.*
}

anew
die_at 15 traced mesh
bytes=$(bytes_read)
((bytes >= size && bytes < size + size / 4))
cp -a ck left

# A new date is no reason to read it twice either.
touch work/mesh.in
launch traced mesh
resumed_at '(8|12)'
is_plain_result
bytes=$(bytes_read)
((bytes < size + size / 4))

rm -r ck
mv left ck
edit mesh.in $((size / 2 + 12345))
is_refused mesh.in
