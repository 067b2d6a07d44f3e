# Each manual page is listed beside what it describes. The folder goes into the tarball whole.
EXTRA_DIST += docs
