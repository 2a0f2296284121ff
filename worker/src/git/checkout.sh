# Makes the current folder an empty checkout of SOURCE's HEAD, with a git directory of its own that
# borrows SOURCE's objects. It can commit, stash and rebase with no right to write the user's repository.
# With a BRANCH it is on that, which starts at HEAD unless SOURCE has it. A COMMIT takes the
# place of HEAD, unless git has pruned it.
source=$1 git_dir=$2 user_config=$3 branch=$4 commit=$5

if [ -n "$source" ]; then
    git clone --quiet --shared --no-checkout --template= --origin parent \
        --config include.path="$user_config" --separate-git-dir "$git_dir" -- "$source" .
else
    git init --quiet --template= --separate-git-dir "$git_dir"
fi

# Signing needs keys, and collecting garbage would outlive the command that set it off.
printf '[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n' >>"$git_dir/config"

# The author may be set for the user's folder alone, or not at all.
git config user.name "$(git -C "${source:-.}" config user.name || echo stell)"
git config user.email "$(git -C "${source:-.}" config user.email || echo stell@localhost)"

[ -n "$source" ] || exit 0

mkdir -p "$git_dir/info"
git -C "$source" rev-parse --path-format=absolute \
    --git-path info/exclude --git-path info/attributes --git-path info/sparse-checkout |
    while IFS= read -r file; do
        [ ! -f "$file" ] || cp "$file" "$git_dir/info/"
    done
if [ -f "$git_dir/info/sparse-checkout" ]; then
    git config core.sparseCheckout "$(git -C "$source" config --bool core.sparseCheckout || echo false)"
fi

if [ -n "$commit" ] && git cat-file -e "$commit"; then
    git update-ref HEAD "$commit"
fi

if [ -n "$branch" ]; then
    start=$(git rev-parse --quiet --verify "refs/remotes/parent/$branch" ||
        git rev-parse --quiet --verify HEAD || true)
    git symbolic-ref HEAD "refs/heads/$branch"
    [ -z "$start" ] || git update-ref HEAD "$start"
fi
