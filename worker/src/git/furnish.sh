# Gives a new checkout of SOURCE its large files and submodules.
source=$1 git_dir=$2

# Fills the current checkout with what the user's, at $1, has at hand. Its git directory is $2.
furnish() (
    [ ! -d "$(git -C "$1" rev-parse --path-format=absolute --git-common-dir)/lfs/objects" ] ||
        git lfs checkout >/dev/null 2>&1 || true
    git -c core.quotePath=false ls-files --stage | grep '^160000' | while read -r _ commit _ path; do
        [ -e "$1/$path/.git" ] || continue
        mkdir -p "$path" "$(dirname "$2/modules/$path")"
        git clone --quiet --shared --no-checkout --template= --origin parent \
            --separate-git-dir "$2/modules/$path" -- "$1/$path" "$path"
        if ! git -C "$path" update-ref refs/remotes/parent/recorded "$commit" 2>/dev/null; then
            echo "the submodule $path lacks the commit $commit: run \`git submodule update\`" >&2
            exit 1
        fi
        (cd "./$path" && git checkout --quiet --detach "$commit" && furnish "$1/$path" "$2/modules/$path")
    done
)
furnish "$source" "$git_dir"
