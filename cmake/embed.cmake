# Files that are built into the program: see src/base/embed.h.
find_file(chart_js chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)

# Lets one source under src/ embed these files.
function(embed_files source)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/${source} PROPERTIES
    COMPILE_DEFINITIONS "LW_ROOT=\"${PROJECT_SOURCE_DIR}/\";LW_CHART_JS=\"${chart_js}\""
    OBJECT_DEPENDS "${ARGN}")
endfunction()
