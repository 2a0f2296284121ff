# Takes the commits that the user has added to BRANCH, unless the worktree has gone another way.
branch=$1

git fetch --quiet --no-tags --no-recurse-submodules parent "+refs/heads/$branch:refs/remotes/parent/$branch"
git -c core.hooksPath=/dev/null merge --quiet --ff-only --no-verify-signatures "refs/remotes/parent/$branch"
