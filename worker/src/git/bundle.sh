# Writes a bundle of what would be lost with this worktree, or nothing if nothing would. With a
# MESSAGE, that includes the files as they are.
message=$1 base=$2
kept=

keep() {
    git update-ref "refs/keep/work$1" "$2"
    kept="$kept refs/keep/work$1"
}

head=$(git rev-parse --quiet --verify HEAD || true)

if [ -n "$message" ]; then
    # Whatever held a lock has been killed.
    find "$(git rev-parse --git-dir)" -name "*.lock" -delete
    git add --all --sparse
    tree=$(git write-tree)
    commit=$(git commit-tree --no-gpg-sign ${head:+-p "$head"} -m "$message" "$tree")
    keep "" "$commit"
fi

for branch in $(git for-each-ref --format='%(refname:lstrip=2)' ${head:+--no-merged="$head"} refs/heads); do
    if [ -n "$(git rev-list -1 "refs/heads/$branch" --not --remotes)" ]; then
        keep "-$branch" "refs/heads/$branch"
    fi
done

count=0
for stash in $(git stash list --format=%H); do
    keep "-stash$count" "$stash"
    count=$((count + 1))
done

[ -z "$kept" ] || git bundle create --quiet - --ignore-missing $kept ${base:+"^$base"}

if [ -n "$message" ] && git ls-files --stage | grep -q '^160000'; then
    echo "a branch cannot hold the files of submodules and nested repositories" >&2
    exit 1
fi
