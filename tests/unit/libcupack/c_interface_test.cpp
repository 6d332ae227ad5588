// cupack.h on the stand-in driver. PTX that is written here stands for every image.
#include "libcupack/include/cupack.h"
#include "package/manifest.hpp"
#include "unit/driver/stand_in.hpp"

#include <vector>

namespace cupack::loader {
namespace {

using test::ptx_for;

/// An unsigned tree with the package "p", whose module "m" has the kernel "run".
class CInterface : public test::WithStandInDriver {
protected:
  void TearDown() override {
    cupack_close(package);
    cupack_linked_free(linked);
    cupack_error_free(error);
  }

  void write_tree(const base::Strings& targets,
                  package::ModuleKind kind = package::ModuleKind::ptx) {
    package::Manifest manifest{.name = "p", .version = "1.2", .abi = 3};
    manifest.modules["m"].kind = kind;
    for (const auto& name : targets) {
      const auto target = target::Target::from_name(name).value();
      const std::string path = "share/cupack/p/" + name + "/m.ptx";
      const std::string bytes = ptx_for(target.as_machine().name());
      base::write_file(folder.path() / path, bytes);
      manifest.files[path] = {base::Sha256::of(bytes), bytes.size(), false, name};
      manifest.modules["m"].images.push_back(
          {.target = target, .path = path, .min_driver = {12, 0}, .kernels = {{.name = "run"}}});
    }
    base::write_file(own_folder / "manifest.json", package::write_manifest(manifest));
  }

  /// "CUPACK_OK", or the status and the message.
  std::string outcome(cupack_status status) {
    std::string text = cupack_status_name(status);
    if (error != nullptr) {
      text = text + ": " + cupack_error_message(error);
      driver_code = cupack_error_driver_code(error);
      cupack_error_free(std::exchange(error, nullptr));
    }
    return text;
  }

  std::string open(const std::string& location) {
    cupack_close(package);
    return outcome(cupack_open(location.c_str(), &options, &package, &error));
  }

  void open_tree(const base::Strings& targets,
                 package::ModuleKind kind = package::ModuleKind::ptx) {
    write_tree(targets, kind);
    ASSERT_EQ(open(folder.path()), "CUPACK_OK");
  }

  /// The chosen target, or the failure.
  std::string image_for(int capability, int driver_version = 0) {
    const void* data = nullptr;
    const char* target = nullptr;
    const auto status =
        cupack_image(package, "m", capability, driver_version, &data, nullptr, &target, &error);
    return status == CUPACK_OK ? target : outcome(status);
  }

  /// Likewise.
  std::string load(int device, const char* module = "m") {
    CUlib_st* library = nullptr;
    const char* target = nullptr;
    const auto status = cupack_library(package, module, device, &library, &target, &error);
    return status == CUPACK_OK ? target : outcome(status);
  }

  std::string link(const std::vector<cupack_link_input>& inputs) {
    const cupack_link_options with_cache{sizeof with_cache, 0, 0, folder.path().c_str()};
    cupack_linked_free(linked);
    return outcome(cupack_link(inputs.data(), inputs.size(), 0, &with_cache, &linked, &error));
  }

  const base::Path own_folder = folder.path() / "share/cupack/p";
  cupack_open_options options{sizeof options, nullptr, 0, 1, nullptr, nullptr, nullptr};
  cupack_package* package = nullptr;
  cupack_linked* linked = nullptr;
  cupack_error* error = nullptr;
  int driver_code = 0;
};

testing::AssertionResult mentions(const std::string& text, const base::Strings& phrases) {
  for (const auto& phrase : phrases) {
    if (!base::contains(text, phrase)) {
      return testing::AssertionFailure() << "no \"" << phrase << "\" in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

TEST_F(CInterface, APackageDescribesItself) {
  open_tree({"compute_80"});
  EXPECT_STREQ(cupack_package_name(package), "p");
  EXPECT_STREQ(cupack_package_version(package), "1.2");
  EXPECT_EQ(cupack_package_abi(package), 3);
  EXPECT_STREQ(cupack_module_name(package, 0), "m");
  EXPECT_EQ(cupack_module_name(package, 1), nullptr);
}

TEST_F(CInterface, AnUnsignedPackageMustBeAllowed) {
  write_tree({"compute_80"});
  options.allow_unsigned = 0;
  EXPECT_TRUE(mentions(open(folder.path()), {"ERROR_ARGUMENT", "there is no key"}));
  const char* key = "RWR8pIs6mH5JguaW8n4ccHr3RIkYs7dcUaWhgCplyx67mtLBZsPpRg7d";
  options.keys = &key;
  options.key_count = 1;
  EXPECT_TRUE(mentions(open(folder.path()), {"ERROR_UNTRUSTED", "is not signed"}));
  EXPECT_EQ(package, nullptr);
}

TEST_F(CInterface, ANameIsLookedForOnTheSearchPath) {
  write_tree({"compute_80"});
  const std::string path = folder.path().string() + "/absent:" + folder.path().string();
  options.search_path = path.c_str();
  EXPECT_EQ(open("p"), "CUPACK_OK");
  EXPECT_TRUE(mentions(open("q"), {"ERROR_NOT_FOUND", "no package 'q'"}));
  const std::uint64_t abi = 4;
  options.abi = &abi;
  EXPECT_TRUE(mentions(open("p"), {"ERROR_MISMATCH", "abi is '3', but '4'"}));
}

TEST_F(CInterface, OptionsFromANewerHeaderAreAcceptedWhileTheyAreZero) {
  write_tree({"compute_80"});
  struct {
    cupack_open_options known;
    std::uint64_t added;
  } newer{options, 1};
  newer.known.struct_size = sizeof newer;
  EXPECT_EQ(cupack_open(folder.path().c_str(), &newer.known, &package, nullptr),
            CUPACK_ERROR_ARGUMENT);
  newer.added = 0;
  EXPECT_EQ(cupack_open(folder.path().c_str(), &newer.known, &package, nullptr), CUPACK_OK);
}

TEST_F(CInterface, TheBestImageThatIsInstalledIsChosen) {
  open_tree({"sm_80", "compute_80", "sm_90", "sm_90a"});
  std::filesystem::remove_all(own_folder / "sm_90a");
  EXPECT_EQ(image_for(86), "sm_80");
  EXPECT_EQ(image_for(90), "sm_90");
  EXPECT_EQ(image_for(120), "compute_80");
  EXPECT_EQ(driver_log(), "");
}

TEST_F(CInterface, WhenNothingFitsEachImageHasItsReason) {
  open_tree({"sm_80", "sm_90a"});
  EXPECT_TRUE(mentions(image_for(90, 11080), {"ERROR_NO_IMAGE", "sm_80 is machine code for",
                                              "sm_90a needs a driver for CUDA 12.0"}));
}

TEST_F(CInterface, AJetsonOrinGetsPtx) {
  const test::ScopedVariable orin("FAKE_CUDA_GPUS", "8.7");
  open_tree({"sm_80", "compute_80"});
  EXPECT_EQ(load(0), "compute_80");
}

TEST_F(CInterface, ADamagedImageNeverReachesTheDriver) {
  open_tree({"compute_80", "compute_86"});
  base::write_file(own_folder / "compute_86/m.ptx", ptx_for("sm_75"));
  EXPECT_TRUE(mentions(load(0), {"ERROR_UNTRUSTED", "does not match its SHA-256"}));
  EXPECT_EQ(driver_log(), "");
}

TEST_F(CInterface, DevicesThatChooseOneImageShareIt) {
  open_tree({"compute_80"});
  EXPECT_EQ(load(0), "compute_80");
  EXPECT_EQ(load(1), "compute_80");
  EXPECT_TRUE(mentions(load(2), {"ERROR_NO_DEVICE"}));
  const std::string log = driver_log();
  EXPECT_EQ(log, "retain 0\nretain 0\nload compute_80\nrelease 0\nretain 1\nretain 1\nrelease 1\n");
}

TEST_F(CInterface, TheNextImageIsTriedWhenTheDriverRefusesOne) {
  for (const std::string code : {"200", "209", "218", "222", "300"}) {
    const test::ScopedVariable refuse("FAKE_CUDA_REFUSE",
                                      "compute_90a=" + code + ",compute_90=" + code);
    open_tree({"compute_80", "compute_90", "compute_90a"});
    EXPECT_EQ(load(1), "compute_80") << code;
  }
  EXPECT_TRUE(mentions(driver_log(), {"load compute_90a\nunload compute_90a\n",
                                      "load compute_90\nunload compute_90\n"}));
}

TEST_F(CInterface, TheDriversRefusalsAreListed) {
  const test::ScopedVariable refuse("FAKE_CUDA_REFUSE", "compute_80=222");
  open_tree({"sm_80", "compute_80"});
  EXPECT_TRUE(mentions(load(1), {"ERROR_NO_IMAGE", "sm_80 is", "UNSUPPORTED_PTX_VERSION (222)",
                                 "update the driver"}));
  EXPECT_EQ(driver_code, 222);
}

TEST_F(CInterface, LackOfMemoryIsNotTakenForAWrongImage) {
  const test::ScopedVariable refuse("FAKE_CUDA_REFUSE", "compute_90=2");
  open_tree({"compute_80", "compute_90"});
  EXPECT_TRUE(mentions(load(1), {"ERROR_DRIVER", "OUT_OF_MEMORY", "free some"}));
  EXPECT_EQ(driver_code, 2);
}

TEST_F(CInterface, AMisspeltNameGetsASuggestion) {
  open_tree({"compute_80"});
  EXPECT_TRUE(mentions(load(0, "mm"), {"ERROR_NOT_FOUND", "did you mean 'm'?"}));
  CUkern_st* kernel = nullptr;
  EXPECT_TRUE(mentions(outcome(cupack_kernel(package, "m", "runs", 0, &kernel, &error)),
                       {"ERROR_NOT_FOUND", "did you mean 'run'?"}));
}

TEST_F(CInterface, ALaunchTakesAZeroDimensionAsOne) {
  open_tree({"compute_80"});
  const cupack_launch_config config{{4, 0, 0}, {32, 2, 0}, 16, nullptr};
  EXPECT_EQ(outcome(cupack_launch(package, "m", "run", 1, &config, nullptr, &error)), "CUPACK_OK");
  EXPECT_TRUE(mentions(driver_log(), {"launch run on 1: 4 1 1 32 2 1 16\n"}));
}

TEST_F(CInterface, ARelocatableModuleIsLinkedOnceAndThenCached) {
  open_tree({"compute_80"}, package::ModuleKind::relocatable);
  EXPECT_TRUE(mentions(load(0), {"ERROR_NEEDS_LINK"}));
  for (const int cached : {0, 1}) {
    EXPECT_EQ(link({{"m", nullptr, 0, package}}), "CUPACK_OK");
    EXPECT_EQ(cupack_linked_from_cache(linked), cached);
  }
  EXPECT_EQ(driver_log(), "retain 0\nlink compute_80\nrelease 0\n");
}

TEST_F(CInterface, AFailedLinkNamesTheMissingSymbol) {
  const std::string ptx = ptx_for("sm_80", ".extern .func absent();");
  EXPECT_TRUE(mentions(link({{"a.ptx", ptx.data(), ptx.size(), nullptr}}),
                       {"ERROR_LINK", "Undefined reference to 'absent'"}));
  EXPECT_TRUE(mentions(link({}), {"ERROR_ARGUMENT", "nothing to link"}));
}

} // namespace
} // namespace cupack::loader
