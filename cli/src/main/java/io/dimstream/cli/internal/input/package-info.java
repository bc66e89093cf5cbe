@NullMarked
package io.dimstream.cli.internal.input;

import org.jspecify.annotations.NullMarked;
