project('rapidjson', version: '1.1.0', license: 'MIT')

rapidjson_dep = declare_dependency(include_directories: 'include')
