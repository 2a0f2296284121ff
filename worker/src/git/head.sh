# Moves the HEAD of a new checkout to any COMMIT that git has not pruned, and then to any BRANCH, which
# starts there unless the source has it.
commit=$1 branch=$2

if [ -n "$commit" ] && git cat-file -e "$commit"; then
    git update-ref HEAD "$commit"
fi

if [ -n "$branch" ]; then
    start=$(git rev-parse --quiet --verify "refs/remotes/parent/$branch" ||
        git rev-parse --quiet --verify HEAD || true)
    git symbolic-ref HEAD "refs/heads/$branch"
    [ -z "$start" ] || git update-ref HEAD "$start"
fi
