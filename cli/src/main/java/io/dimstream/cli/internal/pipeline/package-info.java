@NullMarked
package io.dimstream.cli.internal.pipeline;

import org.jspecify.annotations.NullMarked;
