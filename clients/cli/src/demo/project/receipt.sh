. ./money.sh
. ./slug.sh

# A line for the item $1, at $2 cents.
receipt() {
    echo
}
