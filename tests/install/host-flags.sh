# shellcheck shell=bash disable=SC2154
# Under add_subdirectory a host gets the public headers, and no flags, tests or programs.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_consumer
cmake -S consumer -B build -DCOLSTASH_SOURCE="$root" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DBUILD_TESTING=ON -DCOLSTASH_WERROR=ON -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON --no-warn-unused-cli >/dev/null
command=$(grep '"command".*consumer/main\.cc' build/compile_commands.json)
if [[ $command != *"$root/include"* || $command =~ \ -(W|f|O|DHWY)|/src\  ]]; then
  die "the host should get our public headers, and none of our flags: $command"
fi
