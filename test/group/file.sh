#!/usr/bin/env bash
# The group file: what is tolerated, and what each mistake is told.
# RUN: bash %s %programs/member '%t with spaces'
set -euo pipefail
member=$1
rm -rf "$2" && mkdir "$2"
file="$2/the group"
umask 077

key=$(printf 'a1%.0s' {1..32})
head="resil-group 1\nkey $key\n"

# refuses MESSAGE [PATH]
refuses() {
    local output
    if output=$("$member" "${2-$file}" 1 0.05 2>&1 </dev/null) ||
        [[ $output != *"$1"* || $output == *"${key:0:16}"* ]]; then
        echo "expected '$1', got '$output'" && exit 1
    fi
}

# rejects TEXT MESSAGE
rejects() {
    printf %b "$1" >"$file"
    refuses "$2"
}

refuses 'cannot open the group file'
refuses 'is not a regular file' "$2"
mkfifo "$2/pipe"
refuses 'is not a regular file' "$2/pipe"
rejects '' 'is empty'
rejects 'resil-group 2\n' 'the group:1: a group file of this version begins with'
rejects '\xff\xfer\0e\0' 'save the file as UTF-8'
rejects 'resil-group 1\n' 'has no key'
rejects "$head" 'has no member'
rejects "${head}key $key" ':3: a second key'
rejects "resil-group 1\nkey ${key}0" ':2: the key is not 64 hexadecimal digits'
rejects "resil-group 1\nkey ${key:1}g" ':2: the key is not 64 hexadecimal digits'
rejects "$head$key" ':3: the line should begin with'
rejects "${head}member 1 127.0.0.1" ':3: the line should read'
rejects "${head}member -1 127.0.0.1 1" ':3: the id should be'
rejects "${head}member 18446744073709551616 127.0.0.1 1" ':3: the id should be'
rejects "${head}member 1 localhost 1" ':3: the address is not a numeric'
rejects "${head}member 1 127.0.0.1 1 65536" ':3: a port should be'
rejects "${head}member 1 127.0.0.1 1\nmember 1 127.0.0.1 2" ':4: the id is on an earlier line'
rejects "$head#$(printf %1000s '')" ':3: the line has over 1000 bytes'
chmod 640 "$file"
refuses 'is open to other users'
chmod 600 "$file"

# An address of this test's own, so that its fixed port is free.
address=127.$((($$ >> 16) + 100)).$((($$ >> 8) & 255)).$(($$ & 255))
rejects "${head}member 1 $address 29517\nmember 2 ::1 29517" 'give all IPv4 addresses, or all IPv6'
printf '\xef\xbb\xbfresil-group 1\r\n\r\n#%999s\r\n key\t%s # secret\r\nmember 1 %s 29517' \
    '' "$key" "$address" >"$file"
[[ $("$member" "$file" 1 0.05 </dev/null) == 'ready 1'* ]]
