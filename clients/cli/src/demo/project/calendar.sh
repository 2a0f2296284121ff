# The number of days in February of the year $1.
february_days() {
    echo $((28 + ($1 % 4 == 0 && $1 % 100 != 0)))
}
