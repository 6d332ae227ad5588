#pragma once

constexpr int block = 128;
