#!/bin/sh
# The strict provider's own tests. Each case chooses its profile.
set -e
for program in breaches behaviour; do
    "$(dirname "$0")/under" verbs "${BUILD:-.}/tests/strict/$program"
done
