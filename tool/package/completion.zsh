#compdef resil
if ((CURRENT == 2)); then
    compadd -- $($words[1] --help | sed -n '3,/^$/s/^  \([a-z-]*\) .*/\1/p')
elif [[ $PREFIX == -* ]]; then
    compadd -- $($words[1] $words[2] --help=all 2>/dev/null | sed -n 's/^  \(-[a-z-]*\).*/\1/p')
else
    _files
fi
