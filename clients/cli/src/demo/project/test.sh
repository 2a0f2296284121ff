# Tests the modules that are named, or else all of them.

test_money() { expect '$12.50' dollars 1250 && expect '$3.05' dollars 305; }
test_slug() { expect hello slug Hello && expect a-good-title slug 'A Good Title'; }
test_receipt() { expect 'cup-of-tea $3.05' receipt 'Cup of Tea' 305; }

expect() {
    wanted=$1
    shift
    got=$("$@")
    [ "$got" = "$wanted" ] && return
    echo "FAIL $module: $* gave '$got', not '$wanted'"
    return 1
}

status=0
for module in ${*:-money slug receipt}; do
    . "./$module.sh"
    if "test_$module"; then echo "ok   $module"; else status=1; fi
done
exit $status
