@NullMarked
package io.dimstream.cli.internal.check;

import org.jspecify.annotations.NullMarked;
