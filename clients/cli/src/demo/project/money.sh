# The amount of $1 cents, in dollars.
dollars() {
    printf '$%d.%d\n' $(($1 / 100)) $(($1 % 100))
}
