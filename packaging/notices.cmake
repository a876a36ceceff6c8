# Writes the notices of the libraries that are part of the program to NOTICES_FILE, from Debian's
# copyright files. Whoever passes the program on has to pass these on too. It also runs as a script.
cmake_policy(VERSION 3.25)

# Every build holds code from the headers of these. The embedded executor holds the first three.
set(bundled libc6-dev libstdc++-*-dev libgcc-*-dev libcli11-dev libfmt-dev libspdlog-dev
  libtomlplusplus-dev nlohmann-json3-dev)
if(GALLEY_STANDALONE)
  list(APPEND bundled libbsd-dev libcmark-gfm-dev libcmark-gfm-extensions-dev libedit-dev
    libgit2-dev libhttp-parser-dev libicu-dev liblzma-dev libmbedtls-dev libmd-dev libncurses-dev
    libgif-dev libpcre2-dev libpng-dev libsqlite3-dev libturbojpeg0-dev libwebp-dev
    libxml2-dev libyaml-cpp-dev zlib1g-dev)
endif()
# Boost's notice is longer than all the others together, so it comes last.
list(APPEND bundled libboost1.*-dev)

set(notices "Galley holds code from the libraries below, which have these notices and licences.\n\n")
if(libturbojpeg0-dev IN_LIST bundled)
  string(APPEND notices "This software is based in part on the work of the Independent JPEG Group.\n\n")
endif()
foreach(package IN LISTS bundled)
  file(GLOB copyright_files /usr/share/doc/${package}/copyright)
  # Other systems keep these elsewhere, and containers often leave them out.
  if(NOT copyright_files)
    string(APPEND notices "No notice of ${package} was found. See that library's own licence.\n\n")
  endif()
  foreach(copyright_file IN LISTS copyright_files)
    file(READ ${copyright_file} notice)
    string(REGEX REPLACE "^/usr/share/doc/(.*)/copyright$" "\\1" name ${copyright_file})
    string(APPEND notices "== Debian's ${name}\n\n${notice}\n")
  endforeach()
endforeach()

# Those files only refer to the common licences, which a user's system need not have.
file(GLOB common_licences /usr/share/common-licenses/*)
foreach(licence_file IN LISTS common_licences)
  if(notices MATCHES "${licence_file}[^-]")
    file(READ ${licence_file} licence)
    string(APPEND notices "== ${licence_file}\n\n${licence}\n")
  endif()
endforeach()
file(WRITE ${NOTICES_FILE} "${notices}")
