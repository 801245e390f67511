# What `cpack` makes: a DEB and an RPM of each component, under /usr whatever the build's prefix. They have no
# scripts and no files in /etc, so that installing starts nothing and an upgrade touches no configuration.
set(CPACK_GENERATOR DEB RPM)
set(CPACK_COMPONENTS_ALL command plugins)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "jobsum" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_VENDOR jobsum)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

file(STRINGS "${SLURM_INCLUDE_DIR}/slurm/slurm_version.h" number REGEX "define SLURM_VERSION_NUMBER")
string(REGEX MATCH "0x(..)(..)(..)" number "${number}")
math(EXPR year "0x${CMAKE_MATCH_1}")
math(EXPR month "100 + 0x${CMAKE_MATCH_2}")
math(EXPR micro "0x${CMAKE_MATCH_3}")
math(EXPR next_micro "${micro} + 1")
string(SUBSTRING ${month} 1 2 month)
set(slurm_version ${year}.${month}.${micro})

# The package that holds Slurm's own plugins, and so always has the daemons' version: Debian's or SchedMD's.
set(slurm_package slurm-smd)
if(SLURM_PLUGIN_DIR MATCHES "slurm-wlm$")
  set(slurm_package slurm-wlm-basic-plugins)
endif()
set(JOBSUM_SLURM_DEB ${slurm_package} CACHE STRING "The Slurm package that the DEBs depend on")
set(JOBSUM_SLURM_RPM slurm CACHE STRING "The Slurm package that the RPMs depend on")
# Any revision of that version will do, so that the distribution's security updates still install.
set(deb_slurm "${JOBSUM_SLURM_DEB} (>= ${slurm_version}), ${JOBSUM_SLURM_DEB} (<< ${year}.${month}.${next_micro}~)")
set(rpm_slurm "${JOBSUM_SLURM_RPM} = ${slurm_version}")
set(release 1.slurm${slurm_version})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE ${release})
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE ${release})
set(CPACK_RPM_PACKAGE_LICENSE GPL-2.0-or-later)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
cmake_path(GET SLURM_PLUGIN_DIR PARENT_PATH slurm_library_dir)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION "${SLURM_PLUGIN_DIR}" "${slurm_library_dir}"
    /usr/lib/systemd /usr/lib/systemd/system /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/share/man /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man8)

macro(jobsum_package component name description deb_depends rpm_requires)
  string(TOUPPER ${component} upper)
  set(CPACK_COMPONENT_${upper}_DESCRIPTION "${description}")
  set(CPACK_DEBIAN_${upper}_PACKAGE_NAME ${name})
  set(CPACK_DEBIAN_${upper}_PACKAGE_DEPENDS "${deb_depends}")
  set(CPACK_RPM_${upper}_PACKAGE_NAME ${name})
  set(CPACK_RPM_${upper}_PACKAGE_REQUIRES "${rpm_requires}")
endmacro()

# libcurl is loaded at run time, so the tools do not see it.
jobsum_package(command jobsum "Stores a summary of each job's CPU, memory and GPU use, and reports on it."
  "${deb_slurm}, libcurl4" "${rpm_slurm}, libcurl.so.4()(64bit)")
jobsum_package(plugins jobsum-plugins "The plugins that start jobsum when a job ends, and the one that says which job holds a GPU."
  "${deb_slurm}, jobsum (= ${PROJECT_VERSION}-${release})" "${rpm_slurm}, jobsum = ${PROJECT_VERSION}-${release}")
jobsum_package(node-exporter jobsum-node-exporter "Serves the metrics of a node's job cgroups and GPUs." "" "")
jobsum_package(cluster-exporter jobsum-cluster-exporter "Serves the metrics of Slurm's queue, nodes and scheduler."
  "${deb_slurm}" "${rpm_slurm}")
foreach(exporter ${JOBSUM_EXPORTERS})
  list(APPEND CPACK_COMPONENTS_ALL ${exporter}-exporter)
endforeach()

include(CPack)
