# The title $1, as part of a URL.
slug() {
    echo "$1" | tr 'A-Z' 'a-z' | sed 's/  */-/'
}
