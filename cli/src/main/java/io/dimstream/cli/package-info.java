@NullMarked
package io.dimstream.cli;

import org.jspecify.annotations.NullMarked;
