unit_tests += {'os': files('observer_test.cpp', 'os_test.cpp')}

executable('observe', 'observe.cpp', dependencies: layers_dep, override_options: compile_options)
