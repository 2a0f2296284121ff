# Writes a bundle of what would be lost with this worktree, or nothing if nothing would. With a
# MESSAGE, that includes the files as they are. With ADVANCE they are committed to the worktree's own
# branch, if they have changed. It fails, after the bundle, if that cannot hold all of them.
message=$1 base=$2 advance=$3

# Most subagents end with their files merged, no stash, and no branch but the one that they are on.
if [ -z "$message" ]; then
    others=$(git for-each-ref --format='%(if)%(HEAD)%(then)%(else)%(refname)%(end)' refs/heads refs/stash)
    [ -n "$others" ] || exit 0
fi

git_dir=$(git rev-parse --absolute-git-dir)
kept=

keep() {
    [ -n "$(git rev-list -1 --ignore-missing "$2" ${base:+"^$base"})" ] || return 0
    git update-ref "refs/keep/work$1" "$2"
    kept="$kept refs/keep/work$1"
}

head=$(git rev-parse --quiet --verify HEAD || true)

if [ -n "$message" ]; then
    # Whatever held a lock has been killed.
    find "$git_dir" -name "*.lock" -delete
    git add --all --sparse
    # The supervisor lists there what only the set-up command has changed.
    [ ! -s "$git_dir/prepared" ] ||
        git --literal-pathspecs reset --quiet --pathspec-from-file="$git_dir/prepared" --pathspec-file-nul
    if [ -z "$advance" ]; then
        commit=$(git commit-tree --no-gpg-sign ${head:+-p "$head"} -m "$message" "$(git write-tree)")
    else
        git diff --cached --quiet ||
            git -c core.hooksPath=/dev/null commit --quiet --no-gpg-sign --cleanup=whitespace -m "$message" >&2
        head=$(git rev-parse --quiet --verify HEAD || true) commit=$head
    fi
    [ -z "$commit" ] || keep "" "$commit"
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

[ -n "$message" ] || exit 0

# Whether a submodule or a nested repository holds files or commits that the user's checkout may lack.
has_own_work() {
    if [ -e "$1/.git" ]; then
        [ -n "$(git -C "$1" status --porcelain && git -C "$1" rev-list -1 HEAD --not --remotes=parent)" ]
    else
        [ -n "$(ls -A -- "$1")" ]
    fi
}
nested=$(git -c core.quotePath=false ls-files --stage | grep '^160000' | while read -r _ _ _ path; do
    case $path in \"*) ;; *) [ -e "$path" ] && has_own_work "$path" || continue ;; esac
    printf ' %s' "$path"
done)
if [ -n "$nested" ]; then
    echo "a branch cannot hold the files of submodules and nested repositories:$nested" >&2
    exit 1
fi

# Git LFS keeps content outside commits, and so outside the bundle.
[ -d "$git_dir/lfs/objects" ] && [ -n "$commit" ] || exit 0
users=$(dirname "$(git config --local include.path || true)")/lfs/objects
large=$(git lfs ls-files --long "$commit" | while read -r id _ path; do
    object=$(echo "$id" | sed 's|^\(..\)\(..\)|\1/\2/&|')
    [ ! -e "$git_dir/lfs/objects/$object" ] || [ -e "$users/$object" ] || printf ' %s' "$path"
done)
if [ -n "$large" ]; then
    echo "the branch has only the Git LFS pointers of$large; copy $git_dir/lfs/objects into $users for their content" >&2
    exit 1
fi
