# Concatenates sources and the headers that they include into one text for the C export. Each header
# precedes its first use, and each file follows a line "#file PATH".
#
#   cmake -D ROOT=... -D OUTPUT=... -D SOURCES=a,b -P concatenate_sources.cmake
cmake_minimum_required(VERSION 3.18)

# Appends the file `name` after the headers that it includes, unless it is already appended.
function(append_source name)
  get_property(visited_files GLOBAL PROPERTY visited_files)
  if(name IN_LIST visited_files)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY visited_files ${name})
  set(path ${ROOT}/src/${name})
  if(NOT EXISTS ${path})
    set(path ${ROOT}/include/${name})
  endif()
  file(STRINGS ${path} include_lines REGEX "^#include \"")
  foreach(line ${include_lines})
    string(REGEX REPLACE ".*\"(.*)\".*" "\\1" header "${line}")
    append_source(${header})
  endforeach()
  file(READ ${path} text)
  file(APPEND ${OUTPUT} "#file ${name}\n${text}")
endfunction()

file(REMOVE ${OUTPUT})
string(REPLACE "," ";" names ${SOURCES})
foreach(name ${names})
  append_source(${name})
endforeach()
